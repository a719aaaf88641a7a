variable "delete_default_internet_gateway_routes" {
  description = "Whether to delete the default route to the internet."
  type        = bool
  default     = false
  nullable    = false
}

variable "deployment_name" {
  description = "The name of the deployment, from which default names are derived."
  type        = string
}

variable "mtu" {
  description = "The largest packet in bytes: 1300 to 8896, or 0 for Google's default."
  type        = number
  default     = 8896
  nullable    = false
}

variable "network_description" {
  description = "A description of the network."
  type        = string
  default     = ""
  nullable    = false
}

variable "network_name" {
  description = "The network's name. The default is DEPLOYMENT-net."
  type        = string
  default     = null
}

variable "network_profile" {
  description = "The URL of the zone's RoCE network profile."
  type        = string
}

variable "network_routing_mode" {
  description = "The reach of dynamic routes."
  type        = string
  default     = "REGIONAL"
  nullable    = false

  validation {
    condition     = contains(["GLOBAL", "REGIONAL"], var.network_routing_mode)
    error_message = "network_routing_mode must be GLOBAL or REGIONAL."
  }
}

variable "nic_type" {
  description = "The type of NIC in the outputs."
  type        = string
  default     = "MRDMA"
  nullable    = false
}

variable "project_id" {
  description = "The project that holds the resources."
  type        = string
}

variable "region" {
  description = "The region that holds the resources."
  type        = string
}

variable "shared_vpc_host" {
  description = "Whether to make the project a Shared VPC host."
  type        = bool
  default     = false
  nullable    = false
}

variable "subnetworks_template" {
  description = "How many subnetworks to split ip_range into; they are named PREFIX-0, PREFIX-1 and so on. A bare-metal profile brings its own subnetwork: set null."
  type = object({
    count       = number
    name_prefix = string
    ip_range    = string
    region      = optional(string)
  })
  default = {
    count       = 8
    name_prefix = null
    ip_range    = "192.168.0.0/16"
  }
}
