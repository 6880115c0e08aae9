/** The ways that editors and shells save the same text. */
export const TEXT_FORMS = {
  plain: (text) => Buffer.from(text),
  "CRLF and blank lines": (text) => Buffer.from(`\r\n${text.replaceAll("\n", "\r\n\r\n")}`),
  "a byte-order mark": (text) => Buffer.from(`\ufeff${text}`),
  "UTF-16": (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le"),
  "big-endian UTF-16": (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
};
