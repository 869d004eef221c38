// A chart as a file: what is on screen, with its zoom and its frame, under a title.

const PNG_SCALE = 3;
const EDGE_PX = 10;
const TITLE_FONTS = [{ size: 17, weight: 600 }, { size: 14, weight: 400 }];

// `lines` are the title and what is said under it.
async function save(plot, format, name, lines) {
  const { width, height } = plot._fullLayout;
  const url = await Plotly.toImage({ data: plot.data, layout: plot.layout }, { format: "svg", width, height });
  const markup = decodeURIComponent(url.slice(url.indexOf(",") + 1));
  const svg = new DOMParser().parseFromString(markup, "image/svg+xml").documentElement;
  const add = (tag, attributes, textContent = "") => {
    const part = Object.assign(document.createElementNS(svg.namespaceURI, tag), { textContent });
    for (const pair of Object.entries(attributes)) part.setAttribute(...pair);
    svg.prepend(part);
  };
  const { family, color } = plot.layout.font;
  let y = EDGE_PX;
  const rows = lines.flatMap((line, place) => {
    const { size, weight } = TITLE_FONTS[place];
    const font = `${weight} ${size}px ${family}`;
    return wrapped(line, font, width).map((text) => ({ text, font, y: (y += 1.3 * size) }));
  });
  const top = Math.ceil(y + EDGE_PX);
  for (const row of rows) add("text", { y: row.y - top, fill: color, style: `font: ${row.font}` }, row.text);
  const box = { x: -EDGE_PX, y: -top, width: width + 2 * EDGE_PX, height: height + top };
  add("rect", { ...box, fill: themeToken(plot, "background-color") });
  add("style", {}, `${await embeddedFont(family)} image { image-rendering: pixelated; }`);
  // A program that ignores the font draws wider letters, which the legend's box would cut off.
  for (const part of svg.querySelectorAll(".legend [clip-path]")) part.removeAttribute("clip-path");
  const frame = { width: box.width, height: box.height, viewBox: Object.values(box).join(" ") };
  for (const pair of Object.entries(frame)) svg.setAttribute(...pair);

  const file = new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
  const href = URL.createObjectURL(format === "png" ? await asPng(file, box) : file);
  Object.assign(document.createElement("a"), { href, download: `${name}.${format}` }).click();
  URL.revokeObjectURL(href);
}

function wrapped(text, font, width) {
  const pen = Object.assign(document.createElement("canvas").getContext("2d"), { font });
  const rows = [];
  for (const word of text.match(/\S+/g) ?? []) {
    const longer = `${rows.at(-1)} ${word}`;
    if (rows.length && pen.measureText(longer).width <= width) rows[rows.length - 1] = longer;
    else rows.push(word);
  }
  return rows;
}

// A picture cannot load the page's font, in which its texts were measured, so it carries a copy.
async function embeddedFont(family) {
  const rule = [...document.styleSheets]
    .flatMap((sheet) => [...sheet.cssRules])
    .filter((rule) => rule instanceof CSSFontFaceRule && rule.style.fontStyle === "normal")
    .find((rule) => family.startsWith(rule.style.fontFamily));
  if (!rule) return "";
  const [, path] = rule.cssText.match(/url\("(.*?)"\)/);
  const font = await fetch(new URL(path, rule.parentStyleSheet.href ?? location.href));
  return rule.cssText.replace(path, await dataUrl(await font.blob()));
}

function dataUrl(blob) {
  return new Promise((resolve) => {
    const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result) });
    reader.readAsDataURL(blob);
  });
}

async function asPng(svg, { width, height }) {
  const image = Object.assign(new Image(), { src: await dataUrl(svg) });
  await image.decode();
  const canvas = new OffscreenCanvas(PNG_SCALE * width, PNG_SCALE * height);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}
