// A figure from the server, made ready for Plotly.

// The axis ranges that the visitor has zoomed to, for each group of charts.
const zooms = new Map();
// The room that the button in the corner needs below a plot without an axis.
const CORNER_PX = 24;

function loadPlotly(src) {
  window.labPlotly ??= new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
  return window.labPlotly;
}

function themeToken(element, name) {
  return getComputedStyle(element).getPropertyValue(`--st-${name}`).trim();
}

// Of several images with the very same box, Plotly draws only one.
function setApart(images) {
  return images.map((image, place) => ({ ...image, sizex: image.sizex * (1 + place * 1e-9) }));
}

function themed(data, element) {
  const [ink, paper] = ["text-color", "background-color"].map((name) => themeToken(element, name));
  const swapped = (colour) => (colour === data.ink ? ink : colour === data.paper ? paper : colour);
  const figure = JSON.parse(data.figure, (key, value) => {
    if (key === "images") return setApart(value);
    if (!key.endsWith("color")) return value;
    return Array.isArray(value) ? value.map(swapped) : swapped(value);
  });
  const { layout, frames = [] } = figure;
  // The page sets the height, which changes when the chart is enlarged.
  delete layout.height;
  layout.font = { ...layout.font, family: themeToken(element, "font") };
  if (!frames.length) layout.margin.b = Math.max(layout.margin.b, CORNER_PX);
  for (const [axis, range] of Object.entries(zooms.get(data.zoom) ?? {})) {
    layout[axis].range = [...range];
  }
  return figure;
}
