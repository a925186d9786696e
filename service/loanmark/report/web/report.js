/** The report's script: it draws the embedded data into each section's placeholder. */
const { about: overview, models } = JSON.parse(document.getElementById("chart-data").textContent);
const charts = Charts.sections(overview, models);

for (const placeholder of document.querySelectorAll("[data-charts]")) {
  placeholder.append(Draw.el("div", {}, charts[placeholder.dataset.charts]));
}
// Printing can start before the next frame, and a tab in the background gets no frames at all.
Draw.drawPlotsNow();
