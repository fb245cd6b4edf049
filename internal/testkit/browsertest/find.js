// Finds what a person would click or fill: what is visible, in the open dialog if there is one.
(kind, name, near, value) => {
  const words = (element) => element.textContent.replace(/\s+/g, " ").trim();
  const visible = (root, selector) => [...root.querySelectorAll(selector)].filter((element) => element.checkVisibility());
  const open = document.querySelector("dialog[open], :popover-open");
  // The page's own content comes before the navigation, which has links of the same names.
  let roots = open ? [open] : [document.querySelector("main"), document.body];
  if (near) roots = visible(roots[0], "tr, .card, fieldset").filter((element) => words(element).includes(near)).reverse();
  const first = (selector, matches) => roots.flatMap((root) => visible(root, selector)).find(matches);

  if (kind === "click") {
    const listed = open ? null : [...document.querySelectorAll(".sidebar li a")].find((link) => words(link.firstElementChild) === name);
    const target = first("a[href], button:enabled, summary", (element) => words(element) === name || element.ariaLabel === name || element === listed)
      ?? listed?.closest("details").querySelector("summary");
    if (!target) return { found: false };
    target.scrollIntoView({ block: "center", inline: "center" });
    const box = target.getClientRects()[0];
    const navigates = target.matches("a") || (target.type === "submit" && !!target.form);
    if (target.form && navigates && !target.form.checkValidity()) {
      throw new Error(`the browser refuses the field "${target.form.querySelector(":invalid:not(fieldset)").name}"`);
    }
    return { found: true, navigates, unfolds: target.matches(".sidebar summary") && !!listed, x: box.x + box.width / 2, y: box.y + box.height / 2 };
  }

  const labelled = (control) => [...control.labels].some((label) => words(label.querySelector("span") ?? label) === name);
  const control = first("input, select, textarea", (element) => labelled(element) || element.name === name || element.ariaLabel === name);
  if (!control) return { found: false };
  document.querySelector("[data-found]")?.removeAttribute("data-found");
  control.dataset.found = "";
  if (kind === "tick") control.checked = value === "true";
  if (kind === "fill") {
    const option = [...(control.options ?? [])].find((choice) => words(choice) === value);
    control.value = option?.value ?? value;
    if (value && !control.value && !option) throw new Error(`the field does not take "${value}"`);
  }
  if (kind === "fill" || kind === "tick") control.dispatchEvent(new Event("input", { bubbles: true }));
  return { found: true, value: control.value };
}
