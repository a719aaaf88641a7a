variable "arguments" {
  description = "Arguments before that file."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "entry" {
  description = "Python module to run."
  type        = string
  default     = "vm_boot.runners"
  nullable    = false
}

variable "packages" {
  description = "Folders of Python packages to carry besides vm_boot."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "settings" {
  description = "What the program is told, as JSON in the file that is its last argument."
  type        = any
  nullable    = false
}
