"use strict";

/** Copy text. A page served over plain HTTP has no `navigator.clipboard`. */
async function copy(text, button) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  const supply = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", supply);
  // Some browsers copy only while something is selected.
  getSelection().selectAllChildren(button);
  const copied = document.execCommand("copy");
  getSelection().removeAllRanges();
  document.removeEventListener("copy", supply);
  if (!copied) throw new Error("The browser refused to copy.");
}

function setUpCopying(button) {
  const label = button.textContent;
  button.addEventListener("click", async () => {
    try {
      await copy(JSON.parse(button.dataset.copy), button);
      button.textContent = "Copied";
    } catch {
      button.textContent = "The browser refused";
    }
    setTimeout(() => (button.textContent = label), 2000);
  });
}

/** The filter is kept in the history entry, so that Back and Reload bring it back. */
function setUpFilter(section) {
  const FIRST_FEW = 5;
  const form = section.querySelector("form");
  const { outcome, query } = form.elements;
  const showAll = document.getElementById("show-all");
  const initial = { outcome: outcome.value, query: "", all: false };
  const examples = [...section.querySelectorAll(".pair")].map((element) => ({
    element,
    outcome: element.dataset.outcome,
    text: [...element.querySelectorAll(".bn-text")]
      .map((part) => part.textContent.toLowerCase())
      .join("\n"),
  }));

  function show(filter) {
    const wanted = filter.query.trim().toLowerCase();
    const found = examples.filter((example) => example.text.includes(wanted));
    const having = (value) => found.filter((example) => !value || example.outcome === value);
    const matches = having(filter.outcome);
    const shown = new Set(filter.all ? matches : matches.slice(0, FIRST_FEW));
    for (const example of examples) example.element.hidden = !shown.has(example);
    for (const radio of outcome) {
      radio.nextElementSibling.textContent = having(radio.value).length.toLocaleString("en");
    }
    showAll.hidden = shown.size === matches.length;
    let status = `Showing ${shown.size} of ${matches.length}`;
    if (!matches.length) status = found.length ? `None here; ${found.length} under All` : "No match";
    document.getElementById("shown").textContent = status;
    return matches;
  }

  function change(all) {
    const filter = { outcome: outcome.value, query: query.value, all };
    const matches = show(filter);
    history.replaceState(filter, "");
    return matches;
  }

  function restore() {
    const linked = [...outcome].find((radio) => radio.id && `#${radio.id}` === location.hash);
    const filter = history.state ?? { ...initial, outcome: linked?.value ?? initial.outcome };
    outcome.value = filter.outcome;
    query.value = filter.query;
    show(filter);
  }

  form.addEventListener("input", () => change(false));
  form.addEventListener("submit", (event) => event.preventDefault());
  // The button hides itself, so the focus moves to the first example that it reveals.
  showAll.addEventListener("click", () => change(true)[FIRST_FEW].element.focus());
  addEventListener("popstate", restore);
  addEventListener("pageshow", restore);
  // A link that is followed a second time adds no history entry.
  document.querySelector('a[href="#broken"]')?.addEventListener("click", () => {
    if (location.hash !== "#broken") return;
    history.replaceState(null, "");
    restore();
  });
  restore();
}

document.querySelectorAll("[data-copy]").forEach(setUpCopying);
document.querySelectorAll("#examples").forEach(setUpFilter);
