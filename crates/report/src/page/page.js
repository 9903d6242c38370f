const table = document.getElementById("variables");
if (table) {
  const body = table.tBodies[0], rows = [...body.rows], headings = [...table.tHead.rows[0].cells];
  document.getElementById("search").addEventListener("input", ({ target }) => {
    const wanted = target.value.trim().toLowerCase();
    for (const row of rows) row.hidden = !row.cells[0].textContent.toLowerCase().includes(wanted);
    document.getElementById("shown").textContent = rows.filter(row => !row.hidden).length.toLocaleString("en");
  });
  const collator = new Intl.Collator("en", { numeric: true });
  headings.forEach((heading, column) => heading.querySelector("button")?.addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of headings) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const keyed = rows.map(row => {
      const text = row.cells[column].textContent;
      return [column ? parseFloat(text) : text, row];
    });
    // Empty cells go last either way.
    keyed.sort(([a], [b]) => column ? isNaN(a) - isNaN(b) || sign * (a - b) || 0 : sign * collator.compare(a, b));
    body.replaceChildren();
    for (const [, row] of keyed) body.append(row);
  }));
}
