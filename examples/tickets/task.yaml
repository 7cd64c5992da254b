# The 300 tickets and their labels are model-written, for an imaginary project-management app.
description: Route each support ticket to the team that should handle it.
prompt:
  - role: user
    content: |-
      Which team should handle this support ticket: billing, engineering, product, sales, security or success? Reply with the team name only.

      Ticket: {ticket}
data: tickets.csv
answer: team
model_options:
  max_tokens: 16 # a team's name is one word
