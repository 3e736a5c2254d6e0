// Conveniences for forms. Every form also works without them.

// The list of readers applies only to "shared".
for (const picker of document.querySelectorAll(".picker")) {
  const { visibility } = picker.form.elements;
  const update = () => (picker.hidden = picker.disabled = visibility.value !== "shared");
  visibility.addEventListener("change", update);
  addEventListener("pageshow", update);
  update();
}

// After an action the page returns to where it was, with the result in view.
const result = document.querySelector(".result");
const isQuestion = document.querySelector(".question");
if (!isQuestion) {
  const place = JSON.parse(sessionStorage.getItem("place"));
  sessionStorage.removeItem("place");
  if (result && place?.path === location.pathname && place.top > 0 && !document.querySelector(".secret, .typed")) {
    result.classList.add("pinned");
    scrollTo(0, place.top);
    for (const type of ["wheel", "touchmove", "keydown"]) addEventListener(type, () => result.classList.remove("pinned"), { once: true });
  }
  addEventListener("submit", ({ target }) => {
    if (target.method === "post") sessionStorage.setItem("place", JSON.stringify({ path: location.pathname, top: scrollY }));
  });
}
