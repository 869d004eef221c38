export default function ({ data, parentElement, setTriggerValue }) {
  const tiles =
    parentElement.querySelector(".tiles") ??
    parentElement.appendChild(Object.assign(document.createElement("div"), { className: "tiles" }));
  // Buttons are reused, so that the keyboard's focus stays where it was.
  while (tiles.children.length > data.tiles.length) tiles.lastChild.remove();
  data.tiles.forEach(([number, picture, caption], place) => {
    const button = tiles.children[place] ?? tiles.appendChild(document.createElement("button"));
    button.replaceChildren(Object.assign(new Image(), { src: picture, alt: "" }), caption);
    button.setAttribute("aria-pressed", number === data.picked);
    button.onclick = () => setTriggerValue("pick", number);
  });
}
