// Text from a repository or a model stays text, wherever VS Code would read markup in it.
import { MarkdownString } from "vscode";

const ZERO_WIDTH_SPACE = "\u200b";

/** One line in which notifications find no link, and labels no icon. */
export function plain(text: string): string {
  return text
    .replace(/\s+/g, " ")
    .replace(/([\]$])\(/g, `$1${ZERO_WIDTH_SPACE}(`)
    .trim();
}

/** A tooltip that quotes `code` in a fence that the code cannot close. */
export function quoted(code: string, language = "text"): MarkdownString {
  const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return new MarkdownString(`${fence}${language.replace(/\W/g, "")}\n${code}\n${fence}\n`);
}

export function firstLine(text: string): string {
  return text.trim().split("\n")[0] ?? "";
}

export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

export function duration(milliseconds: number): string {
  if (milliseconds >= 1000) return `${(milliseconds / 1000).toFixed(1)} s`;
  return `${milliseconds.toFixed(milliseconds < 1 ? 2 : 0)} ms`;
}

export function joined(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
