const dark = matchMedia("(prefers-color-scheme: dark)");
const charts = [...document.querySelectorAll(".chart")];

function theme() {
  const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
  const axis = { automargin: true, gridcolor: colour("line"), zeroline: false, ticklabelstandoff: 4 };
  return {
    data: { heatmap: [{ colorscale: [[0, colour("page")], [0.01, colour("fill")], [1, colour("accent")]] }] },
    layout: {
      font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: colour("faint") },
      colorway: [
        "#4477dd", "#ee9933", "#22aa88", "#aa66cc", "#55bbdd", "#dd6699", "#99aa33", "#996644",
        "#334f99", "#e6c229", "#117755", "#7788aa", "#f0a8c0", "#88d8b0", "#663388", "#c8b090",
      ],
      paper_bgcolor: colour("card"),
      plot_bgcolor: colour("card"),
      margin: { l: 8, r: 12, t: 8, b: 8 },
      legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", traceorder: "normal", font: { size: 11 } },
      hoverlabel: { namelength: -1 },
      xaxis: axis,
      yaxis: { ...axis, fixedrange: true },
    },
  };
}

function draw(chart) {
  const [traces, layout] = JSON.parse(chart.nextElementSibling.textContent);
  Plotly.react(chart, traces, { ...layout, template: theme() }, { displayModeBar: false, responsive: true });
}

// Charts are drawn as they come near, so the page opens at once however many there are.
const watcher = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    watcher.unobserve(target);
    draw(target);
  }
}, { rootMargin: "6000px" });
charts.forEach((chart) => watcher.observe(chart));
dark.addEventListener("change", () => charts.filter((chart) => chart.data).forEach(draw));
addEventListener("beforeprint", () => charts.filter((chart) => !chart.data).forEach(draw));

for (const tools of document.querySelectorAll(".tools")) {
  const list = tools.nextElementSibling;
  const panels = [...list.querySelectorAll("details")];
  tools.querySelector("input").addEventListener("input", ({ target }) => {
    const wanted = target.value.trim().toLowerCase();
    for (const panel of panels) panel.hidden = !panel.querySelector("h3").textContent.toLowerCase().includes(wanted);
  });
  tools.querySelector("select").addEventListener("change", ({ target }) => {
    const value = (panel) => Number(panel.querySelectorAll("summary dd")[target.selectedIndex].dataset.value) || 0;
    const losses = target.value === "Change" ? -1 : 1; // which come first
    list.append(...[...panels].sort((one, other) => losses * (value(other) - value(one))));
  });
}
