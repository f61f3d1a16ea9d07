const search = document.getElementById("search");
const boxes = [...document.querySelectorAll(".counts input")];
const subjects = [...document.querySelectorAll(".subject")].map((element) => ({
  element,
  text: element.textContent.toLowerCase(),
}));

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  const unwanted = boxes.filter((box) => !box.checked).map((box) => box.value);
  for (const { element, text } of subjects) {
    element.hidden = unwanted.includes(element.dataset.verdict) || !words.every((word) => text.includes(word));
  }
  for (const section of document.querySelectorAll("section")) {
    section.hidden = !section.querySelector(".subject:not([hidden])");
  }
  document.getElementById("nothing").hidden = subjects.some(({ element }) => !element.hidden);
}

document.addEventListener("input", filter);
