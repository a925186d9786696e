/** The report's script: it draws the embedded data into each section's placeholder. */
const { about: overview, models } = JSON.parse(document.getElementById("data").textContent);

for (const [section, charts] of Object.entries(Charts.sections(overview, models))) {
  const placeholder = document.getElementById(`charts-${section}`);
  placeholder?.append(Draw.el("div", {}, charts));
}
