interface:
  display_name: "gate-check"
  short_description: "Write the gates first, and prove the work is done"
  default_prompt: "Use $gate-check to write this task's outcomes as gates, then work until they are all met."
policy:
  allow_implicit_invocation: true
