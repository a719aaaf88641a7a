variable "alert_emails" {
  description = "Who is told of dead letters and stuck requests."
  type        = set(string)
  default     = []
  nullable    = false
}

variable "builder_environment" {
  description = "More environment variables for every build, such as TF_VAR_download_mirror."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "builder_image" {
  description = "The image made from infra/builder."
  type        = string
  nullable    = false
}

variable "builder_pool" {
  description = "A Cloud Build private pool in this project and region, as projects/P/locations/R/workerPools/NAME."
  type        = string
  default     = ""
  nullable    = false
}

variable "builder_roles" {
  description = "What the builder may do in each managed project. The default leaves out account keys, shared VPC, and grants on an organization or billing account."
  type        = set(string)
  default = [
    "roles/compute.instanceAdmin.v1",
    "roles/compute.networkAdmin",
    "roles/compute.securityAdmin",
    "roles/container.admin",
    "roles/file.editor",
    "roles/iam.serviceAccountAdmin",
    "roles/iam.serviceAccountUser",
    "roles/monitoring.dashboardEditor",
    "roles/secretmanager.admin",
    "roles/servicenetworking.networksAdmin",
    "roles/serviceusage.serviceUsageAdmin",
    "roles/storage.admin",
  ]
  nullable = false
}

variable "deployers" {
  description = "IAM members who may upload blueprints and send any deployment command."
  type        = set(string)
  default     = []
  nullable    = false
}

variable "enabled" {
  description = "False removes the control plane, and keeps its buckets, its records and its images."
  type        = bool
  default     = true
  nullable    = false
}

variable "function_archive" {
  description = "The zip file that infra/package.py wrote."
  type        = string
  nullable    = false
}

variable "grantable_roles" {
  description = "Named sets of project roles that a blueprint can give its service accounts. All that one blueprint grants must be in one set."
  type        = map(set(string))
  default = {
    cluster-toolkit-examples = [
      "roles/artifactregistry.reader",
      "roles/compute.instanceAdmin.v1",
      "roles/container.admin",
      "roles/iam.serviceAccountUser",
      "roles/logging.logWriter",
      "roles/monitoring.metricWriter",
      "roles/monitoring.viewer",
      "roles/stackdriver.resourceMetadata.writer",
      "roles/storage.objectAdmin",
      "roles/storage.objectViewer",
    ]
    ready-blueprints = [
      "roles/artifactregistry.reader",
      "roles/compute.instanceAdmin.v1",
      "roles/container.defaultNodeServiceAccount",
      "roles/iam.serviceAccountUser",
      "roles/logging.logWriter",
      "roles/monitoring.metricWriter",
      "roles/storage.objectUser",
      "roles/storage.objectViewer",
    ]
  }
  nullable = false

  validation {
    condition     = alltrue([for roles in var.grantable_roles : length(roles) <= 10])
    error_message = "An IAM condition can list at most 10 roles, so a set can hold no more."
  }
}

variable "job_submitters" {
  description = "IAM members who may submit, list and cancel jobs, but not touch clusters."
  type        = set(string)
  default     = []
  nullable    = false
}

variable "managed_projects" {
  description = "The projects that clusters are deployed in. Empty means this one."
  type        = set(string)
  default     = []
  nullable    = false
}

variable "project_id" {
  description = "The project that the control plane runs in."
  type        = string
  nullable    = false
}

variable "region" {
  description = "The region of the functions, the builds, the buckets and the database."
  type        = string
  default     = "us-central1"
  nullable    = false
}
