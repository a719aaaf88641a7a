variable "text" {
  description = "A YAML stream of Kubernetes objects."
  type        = string
}
