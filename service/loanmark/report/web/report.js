const { about, models } = JSON.parse(document.getElementById("data").textContent);
for (const [section, charts] of Object.entries(Charts.version(about, models))) {
  document.getElementById(`charts-${section}`)?.append(Draw.el("div", {}, charts));
}
