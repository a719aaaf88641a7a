variable "alert_emails" {
  description = "Who is told of dead letters and stuck requests."
  type        = set(string)
}

variable "archive" {
  description = "The functions' zip file."
  type        = string
}

variable "buckets" {
  description = "Bucket names, by their role in functions.json."
  type        = map(string)
}

variable "builder" {
  description = "How builds run, and what they may do in the managed projects."
  type = object({
    image           = string
    pool            = string
    environment     = map(string)
    roles           = set(string)
    grantable_roles = map(set(string))
  })
}

variable "database" {
  description = "The Firestore database."
  type        = string
}

variable "functions" {
  description = "The functions of functions.json, by name."
  type = map(object({
    entry_point = string
    trigger = object({
      type     = string
      bucket   = optional(string)
      topic    = optional(string)
      schedule = optional(string)
    })
  }))
}

variable "managed_projects" {
  description = "The projects that clusters are deployed in."
  type        = set(string)
}

variable "members" {
  description = "Who may use each name that is both a topic and an HTTP function."
  type        = map(set(string))
}

variable "project_id" {
  description = "The project that the control plane runs in."
  type        = string
}

variable "region" {
  description = "The region of the functions and the builds."
  type        = string
}

variable "repositories" {
  description = "The Artifact Registry repositories for Clusterplane's own images and for those of jobs."
  type        = object({ own = string, jobs = string })
}

variable "topics" {
  description = "The topics of functions.json."
  type        = set(string)
}
