-- For wrk: posts the lines of a file in turn, and prints one line of results.
local bodies, prepared, sent, prefix = {}, {}, 0, ""
local headers = { ["Content-Type"] = "application/json" }

function init(arguments)
  prefix = arguments[2]
  for line in io.lines(arguments[1]) do
    bodies[#bodies + 1] = line
    prepared[#bodies] = not line:find("@serial@", 1, true) and wrk.format("POST", nil, headers, line)
  end
end

function request()
  sent = sent + 1
  local at = sent % #bodies + 1
  return prepared[at] or wrk.format("POST", nil, headers, (bodies[at]:gsub("@serial@", prefix .. "-" .. sent)))
end

function done(summary, latency)
  local errors = summary.errors
  local broken = errors.connect + errors.read + errors.write + errors.timeout
  print("RESULT", summary.requests, summary.duration, latency:percentile(99), errors.status, broken)
end
