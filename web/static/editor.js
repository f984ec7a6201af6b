// Numbers the lines of the configuration's editor, and marks those that a refusal cites.
const editor = () => document.querySelector("textarea.document");

// Only the numbers in sight are drawn, since a document may have very many lines.
function draw() {
  const text = editor();
  const gutter = document.getElementById("gutter");
  const height = parseFloat(getComputedStyle(text).lineHeight);
  const above = Math.floor(text.scrollTop / height);
  const lines = text.value.split("\n", above + Math.ceil(text.clientHeight / height) + 2).length;
  gutter.replaceChildren();
  for (let line = above + 1; line <= lines; line++) {
    const number = document.createElement(text.dataset.faults.split(" ").includes(String(line)) ? "mark" : "div");
    number.textContent = line;
    gutter.append(number);
  }
  gutter.scrollTop = text.scrollTop - above * height;
}

// open numbers the page's editor, if it has one, and turns it to the first line that is at fault.
export function open() {
  const text = editor();
  if (!text) return;
  const line = parseInt(text.dataset.faults);
  if (line > 0) {
    const start = text.value.split("\n", line - 1).reduce((sum, before) => sum + before.length + 1, 0);
    text.setSelectionRange(start, start);
    text.scrollTop = (line - 4) * parseFloat(getComputedStyle(text).lineHeight);
  }
  text.addEventListener("scroll", draw);
  // Once the text is edited, the numbers that were cited may be those of other lines.
  text.addEventListener("input", () => ((text.dataset.faults = ""), draw()));
  new ResizeObserver(() => text.isConnected && draw()).observe(text);
}
