// Makes a link to a section open it, and whatever it is folded in, and bring it to the top of the window.

function follow() {
  const section = document.getElementById(location.hash.slice(1));
  if (!section) return;
  for (let fold = section.closest("details"); fold; fold = fold.parentElement?.closest("details") ?? null) fold.open = true;
  section.querySelector("summary")?.focus({ preventScroll: true });
  section.scrollIntoView();
}

follow();
addEventListener("hashchange", follow);
// A second click on the same link changes no hash, though the section may have been closed since.
addEventListener("click", (event) => {
  if (!(event.target instanceof Element) || event.target.closest("a")?.hash !== location.hash) return;
  event.preventDefault();
  follow();
});
