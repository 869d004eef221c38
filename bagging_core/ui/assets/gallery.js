export default function ({ data, parentElement, setTriggerValue }) {
  const shelf =
    parentElement.querySelector(".shelf") ??
    parentElement.appendChild(Object.assign(document.createElement("div"), { className: "shelf" }));
  // Buttons are reused, so that the keyboard's focus stays where it was.
  while (shelf.children.length > data.tiles.length) shelf.lastChild.remove();
  data.tiles.forEach(([number, picture, caption], place) => {
    const button = shelf.children[place] ?? shelf.appendChild(document.createElement("button"));
    button.replaceChildren(Object.assign(new Image(), { src: picture, alt: "" }), caption);
    button.setAttribute("aria-pressed", number === data.picked);
    button.onclick = () => setTriggerValue("pick", number);
  });
}
