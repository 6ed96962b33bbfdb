// Finds the nodes that a query names.

// A test matches as it is drawn and as it is typed: case, accents, spaces, quotes and the marks that join
// words (capital-gain, capital_gain, capital.gain) make no difference. A number keeps its sign and its point.
function plain(text) {
  return text
    .normalize("NFD").replace(/\u2264/g, "<=").replace(/\u2265/g, ">=").replace(/=\u0338/g, "!=").replace(/==/g, "=")
    .toLowerCase().replace(/[\u0300-\u036f]/g, "")
    .replace(/(?<=\p{L})[-.](?=[\p{L}\d])|(?<=\d)[-.](?=\p{L})|[\s_"']/gu, "");
}

const scales = new Map(data.scales);

function wordsOf(node) {
  return (node.words ??= {
    column: plain(node.parent?.title ?? ""),
    branch: plain(node.condition ?? ""),
    prediction: node.children.length ? "" : plain(node.title),
    listed: (node.among ?? node.except ?? []).map(plain),
  });
}

// Where a typed value lies among a column's bounds, or NaN if the column could not hold it.
function position(column, typed) {
  const scale = scales.get(column);
  if (!scale) return typed ? Number(typed) : NaN;
  if (Array.isArray(scale)) {
    const level = (scale.plain ??= scale.map(plain)).indexOf(plain(typed));
    return level < 0 ? NaN : level;
  }
  const [, day, time] = typed.match(/^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d[\d:.]*))?$/) ?? [];
  return day ? Date.parse(`${day}T${time ?? "00:00"}Z`) / 1000 : NaN;
}

// Sets which branches `name = typed` would take, and which leaves predict it.
function matchValue(name, typed) {
  const target = plain(data.target), wanted = plain(typed);
  // The whole of a name or a value is meant if there is such a one. Otherwise it is still being typed.
  const matcher = (part, known) => (known.includes(part) ? (text) => text === part : (text) => text.includes(part));
  const isColumn = matcher(plain(name), [target, ...nodes.map((node) => wordsOf(node).column)]);
  const branches = nodes.filter((node) => node.condition && isColumn(node.words.column));
  const leaves = isColumn(target) ? nodes.filter((node) => !node.children.length) : [];
  const values = [...branches.flatMap((node) => node.words.listed), ...(leaves.length ? data.classes.map(plain) : [])];
  const isValue = matcher(wanted, Number.isNaN(Number(wanted)) ? values : [wanted]); // 4 is not the start of 40
  const leadsWith = (number) => `${number}.`.startsWith(wanted.includes(".") ? wanted : `${wanted}.`); // 17 finds 17.25
  for (const node of leaves) node.isTitleMatch = (data.classes.length ? isValue : leadsWith)(node.words.prediction);
  for (const node of branches) {
    const { among, except, above = -Infinity, atMost = Infinity } = node;
    const at = among || except ? NaN : position(node.parent.title, typed);
    node.isBranchMatch = among || except ? node.words.listed.some(isValue) === Boolean(among) : at > above && at <= atMost;
  }
  if (new Set(branches.map((node) => node.parent.title)).size !== 1) return;
  // The value never gets to a branch that lies below another test which it fails.
  const barred = new Set(branches.filter((node) => !node.isBranchMatch));
  for (const node of nodes) {
    if (!barred.has(node.parent)) continue;
    barred.add(node);
    node.isBranchMatch = false;
  }
}

function matchText(query) {
  const wanted = plain(query.replace(/(?<=\p{L})[-.]$/u, "")); // "capital-" is on its way to "capital-gain"
  for (const node of wanted ? nodes : []) {
    node.isBranchMatch = wordsOf(node).branch.includes(wanted);
    node.isTitleMatch = node.words.prediction.includes(wanted);
  }
}

// Marks the matches, and the nodes above them. Returns the matches, heaviest first.
function search(query) {
  for (const node of nodes) node.isBranchMatch = node.isTitleMatch = node.holdsMatch = false;
  const [, name, value] = query.match(/^([^<>!=]+)==?\s*(.+)$/) ?? [];
  if (value) matchValue(name, value.replace(/^["']|["']$/g, ""));
  if (!nodes.some((node) => node.isBranchMatch || node.isTitleMatch)) matchText(query);
  const index = /^#\d+$/.test(query) ? Number(query.slice(1)) : -1;
  for (const node of [...nodes].reverse()) {
    node.isMatch = node.isBranchMatch || node.isTitleMatch || node.index === index;
    if (node.parent) node.parent.holdsMatch ||= node.isMatch || node.holdsMatch;
  }
  return nodes.filter((node) => node.isMatch).sort((a, b) => b.weight - a.weight);
}
