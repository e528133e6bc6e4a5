"use strict";

// More cards than this make typing lag, and nobody reads that far.
const MOST_SHOWN = 300;

const filter = document.getElementById("filter");
if (filter) {
  const here = new URL(".", location.href);
  const address = here.protocol === "file:" ? here.pathname : here.origin + here.pathname;
  document.getElementById("address").textContent = address;
  const list = document.getElementById("tools");
  const buttons = [...document.querySelectorAll("nav button")];
  const plain = (text) => text.toLowerCase().replaceAll("-", "_");
  const tools = [...list.children].map((card) => {
    const name = card.querySelector("a").textContent;
    const { category, words } = card.dataset;
    return { card, name, category, text: plain(`${name} ${category} ${words} ${card.querySelector("p").textContent}`) };
  });
  let category = null;

  function show() {
    const words = plain(filter.value).split(/\s+/).filter(Boolean);
    const found = tools.filter(
      (tool) => (category === null || tool.category === category) && words.every((word) => tool.text.includes(word)),
    );
    const inName = (tool) => words.filter((word) => tool.name.includes(word)).length;
    found.sort((one, other) => inName(other) - inName(one));
    list.replaceChildren(...found.slice(0, MOST_SHOWN).map((tool) => tool.card));
    const more = found.length > MOST_SHOWN ? `; the first ${MOST_SHOWN} are shown` : "";
    document.getElementById("count").textContent = `${found.length} of ${tools.length} tools${more}`;
  }

  filter.addEventListener("input", show);
  for (const button of buttons) {
    button.addEventListener("click", () => {
      category = category === button.dataset.category ? null : button.dataset.category;
      for (const other of buttons) other.setAttribute("aria-pressed", other.dataset.category === category);
      show();
    });
  }
  show();
}
