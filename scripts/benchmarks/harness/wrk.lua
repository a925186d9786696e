-- A script for wrk. It posts the lines of a file in turn, and prints one line of results.
-- Its arguments are that file and a prefix for the unique IDs that replace @serial@.
local headers = { ["Content-Type"] = "application/json" }
local bodies = {}
local fixed_requests = {} -- formatted in advance, for the bodies without @serial@
local id_prefix = ""
local requests_sent = 0

function init(arguments)
  id_prefix = arguments[2]
  for body in io.lines(arguments[1]) do
    table.insert(bodies, body)
    if body:find("@serial@", 1, true) then
      fixed_requests[#bodies] = false
    else
      fixed_requests[#bodies] = wrk.format("POST", nil, headers, body)
    end
  end
end

function request()
  requests_sent = requests_sent + 1
  local index = requests_sent % #bodies + 1
  if fixed_requests[index] then
    return fixed_requests[index]
  end
  local body = bodies[index]:gsub("@serial@", id_prefix .. "-" .. requests_sent)
  return wrk.format("POST", nil, headers, body)
end

function done(summary, latency)
  local errors = summary.errors
  local socket_errors = errors.connect + errors.read + errors.write + errors.timeout
  local p99 = latency:percentile(99)
  print("RESULT", summary.requests, summary.duration, p99, errors.status, socket_errors)
end
