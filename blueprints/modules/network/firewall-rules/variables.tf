variable "egress_rules" {
  description = "Rules for traffic that leaves the VMs."
  type = list(object({
    name                    = string
    description             = optional(string)
    disabled                = optional(bool)
    priority                = optional(number)
    destination_ranges      = optional(list(string), [])
    source_ranges           = optional(list(string), [])
    source_tags             = optional(list(string))
    source_service_accounts = optional(list(string))
    target_tags             = optional(list(string))
    target_service_accounts = optional(list(string))
    allow                   = optional(list(object({ protocol = string, ports = optional(list(string)) })), [])
    deny                    = optional(list(object({ protocol = string, ports = optional(list(string)) })), [])
    log_config              = optional(object({ metadata = string }))
  }))
  default  = []
  nullable = false

  validation {
    condition     = alltrue([for rule in var.egress_rules : (length(rule.allow) > 0) != (length(rule.deny) > 0)])
    error_message = "Every rule needs either allow or deny."
  }
}

variable "ingress_rules" {
  description = "Rules for traffic that reaches the VMs."
  type = list(object({
    name                    = string
    description             = optional(string)
    disabled                = optional(bool)
    priority                = optional(number)
    destination_ranges      = optional(list(string), [])
    source_ranges           = optional(list(string), [])
    source_tags             = optional(list(string))
    source_service_accounts = optional(list(string))
    target_tags             = optional(list(string))
    target_service_accounts = optional(list(string))
    allow                   = optional(list(object({ protocol = string, ports = optional(list(string)) })), [])
    deny                    = optional(list(object({ protocol = string, ports = optional(list(string)) })), [])
    log_config              = optional(object({ metadata = string }))
  }))
  default  = []
  nullable = false

  validation {
    condition     = alltrue([for rule in var.ingress_rules : (length(rule.allow) > 0) != (length(rule.deny) > 0)])
    error_message = "Every rule needs either allow or deny."
  }
}

variable "network_name" {
  description = "Network of the rules. By default, that of the subnetwork."
  type        = string
  default     = null
}

variable "project_id" {
  description = "Project of that network. By default, that of the subnetwork."
  type        = string
  default     = null
}

variable "subnetwork_self_link" {
  description = "A subnetwork of the network."
  type        = string
  nullable    = false
}
