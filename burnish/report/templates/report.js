"use strict";

for (const button of document.querySelectorAll("[data-copy]")) {
  const label = button.textContent;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(JSON.parse(button.dataset.copy));
      button.textContent = "Copied";
    } catch {
      button.textContent = "The browser refused";
    }
    setTimeout(() => (button.textContent = label), 2000);
  });
}

const examples = document.getElementById("examples");
if (examples) {
  const FIRST_FEW = 5;
  const showAll = document.getElementById("show-all");
  const pairs = [...examples.querySelectorAll(".pair")].map((element) => ({
    element,
    text: [...element.querySelectorAll(".bn-text")]
      .map((part) => part.textContent.toLowerCase())
      .join("\n"),
  }));

  const filter = (limit) => {
    const outcome = examples.querySelector("[name=outcome]:checked").value;
    const query = examples.querySelector("[type=search]").value.trim().toLowerCase();
    let matches = 0;
    for (const { element, text } of pairs) {
      const fits = (!outcome || element.dataset.outcome === outcome) && text.includes(query);
      element.hidden = !fits || ++matches > limit;
    }
    showAll.hidden = matches <= limit;
    document.getElementById("shown").textContent = matches
      ? `Showing ${Math.min(matches, limit)} of ${matches}`
      : "No example matches.";
  };

  examples.addEventListener("input", () => filter(FIRST_FEW));
  showAll.addEventListener("click", () => filter(Infinity));
  filter(FIRST_FEW);
}
