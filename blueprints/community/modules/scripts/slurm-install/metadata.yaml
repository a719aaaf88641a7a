ghpc:
  has_to_be_used: true
