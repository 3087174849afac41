// It adds the search. The filter by outcome is in style.css, and needs no script.
const form = document.querySelector(".find");
const field = form.querySelector("[type=search]");
const checks = [...document.querySelectorAll(".check")];
const texts = new Map();

function textOf(check) {
  if (!texts.has(check)) texts.set(check, check.textContent.toLowerCase());
  return texts.get(check);
}

function update() {
  const words = field.value.toLowerCase().split(/\s+/).filter(Boolean);
  const outcome = form.querySelector(":checked").value;
  for (const check of checks) {
    const fits = outcome === "all" || check.classList.contains(outcome);
    check.hidden = !fits || !words.every((word) => textOf(check).includes(word));
  }
  for (const group of document.querySelectorAll(".group")) {
    group.hidden = !group.querySelector(".check:not([hidden])");
  }
  const shown = checks.filter((check) => !check.hidden).length;
  form.querySelector("output").value = `${shown} of ${checks.length} checks`;
}

// A link from the matrix leads to a check, which would stay folded.
function unfold() {
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  if (target?.matches("details")) target.open = true;
}

field.hidden = false;
form.addEventListener("input", update);
addEventListener("hashchange", unfold);
update();
unfold();
