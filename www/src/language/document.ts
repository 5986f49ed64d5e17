// Translates text as it reaches the page. Yew never reads its text back, so it is not disturbed.

type Translate = (english: string) => string;

const ATTRIBUTES = ["aria-label", "aria-valuetext", "title", "placeholder", "data-meaning"];
/** Where users' values, commands and what Kafka prints are shown. */
const VERBATIM = [
  "[translate=no], script, style, pre, code, textarea, .code, .packet",
  ":not(.gone) > .value, .topic, .row-name b, :not(.you) > .node-name",
  "select[name=Topic], .zk-name, .zk-preview, .server-lines li:not(.muted), .terminal :is(.line, .output, .choices button)",
  ".files-text:not(.muted), .files-offset + .files-name, .files-fields td:last-child > span",
].join();

/** For each text node and attribute that was changed: what it said, and what it says now. */
const changed = new WeakMap<Node, { english: string; shown: string }>();
let translate: Translate | undefined;

function update(node: Node) {
  const [text, before] = [node.nodeValue ?? "", changed.get(node)];
  const english = before?.shown === text ? before.english : text;
  const shown = translate?.(english) ?? english;
  changed.set(node, { english, shown });
  if (shown !== text) node.nodeValue = shown;
}

function updateAttribute(element: Element, name: string) {
  const attribute = element.getAttributeNode(name);
  if (attribute && !element.closest("[translate=no]")) update(attribute);
}

function updateTree(node: Node) {
  if (node instanceof Element) {
    for (const name of ATTRIBUTES) updateAttribute(node, name);
    node.childNodes.forEach(updateTree);
  } else if (node instanceof Text && node.parentElement?.closest(VERBATIM) === null) {
    update(node);
  }
}

const observer = new MutationObserver((records) => {
  for (const { type, target, attributeName, addedNodes } of records) {
    if (attributeName) updateAttribute(target as Element, attributeName);
    else if (type === "characterData") updateTree(target);
    else addedNodes.forEach(updateTree);
  }
  // They are this callback's own.
  observer.takeRecords();
});

/** With nothing, it brings the English back. */
export function translateDocument(chosen: Translate | undefined) {
  translate = chosen;
  observer.disconnect();
  updateTree(document.documentElement);
  const watched = { subtree: true, childList: true, characterData: true };
  if (chosen) observer.observe(document, { ...watched, attributeFilter: ATTRIBUTES });
}
