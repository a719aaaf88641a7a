locals {
  text = replace(trimprefix(var.text, "\uFEFF"), "\r\n", "\n")

  # Objects stay text: decoding and encoding them again could change how a value is read.
  documents = [
    for document in split("\n\u0000", replace("\n${local.text}", "/(?m)^---([ \\t]|$)/", "\u0000")) : "${document}\n"
    if can(regex("(?m)^[ \\t]*[^#\\s]", document))
  ]
}
