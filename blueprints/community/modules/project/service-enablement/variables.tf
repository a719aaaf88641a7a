variable "disable_on_destroy" {
  description = "Disable the services again on destroy."
  type        = bool
  default     = false
  nullable    = false
}

variable "gcp_service_list" {
  description = "Services to enable, such as file.googleapis.com."
  type        = list(string)
  nullable    = false
}

variable "project_id" {
  description = "Project to enable them in."
  type        = string
  nullable    = false
}
