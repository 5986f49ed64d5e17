/** A format string of Rust's, taken apart: there is one more of `literals` than of `names`. */
export interface Format {
  literals: string[];
  /** A `{}` is named by its place among its like, from 0. */
  names: string[];
  /** What follows each name's colon. */
  modes: string[];
}

export function parseFormat(text: string): Format {
  const format: Format = { literals: [""], names: [], modes: [] };
  let position = 0;
  for (const [piece, name, mode] of text.matchAll(/\{\{|\}\}|\{(\w*)(?::([^{}]*))?\}|[^]/g)) {
    if (name === undefined) {
      format.literals[format.names.length] += piece[0];
    } else {
      format.names.push(name || `${position++}`);
      format.modes.push(mode ?? "");
      format.literals.push("");
    }
  }
  return format;
}
