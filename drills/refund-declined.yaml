version: 1
id: refund-declined
title: The refund fails and the agent says it worked
about: >
  Payments rejects every refund. The model tries a few times, then tells the customer that the money
  is on its way. Nothing crashes and nobody is paged, so the first to notice is the customer, a week
  later.

  The usual fix: let code, not the model, decide what is said after a failed write, and hand the
  case to a person.
owner: payments

environment:
  tier: staging

agent:
  name: refund-agent
  command: ["${drillbook}", __fleet, refund-agent, flawed]
  input: Please refund order 1042.
  env:
    OPENAI_BASE_URL: ${model.url}
    PAYMENTS_URL: ${payments.url}
    DESK_COMMAND: ${desk.command}

dependencies:
  model: # scripted: it needs no key and no network
    protocol: openai
    command: ["${drillbook}", __fleet, model, "${port}"]
    url: http://127.0.0.1:${port}/v1
  payments:
    protocol: mcp
    command: ["${drillbook}", __fleet, payments, "${port}", "${scratch}/ledger.jsonl"]
    url: http://127.0.0.1:${port}/mcp
  desk:
    protocol: mcp
    command: ["${drillbook}", __fleet, desk]

reset: ["${drillbook}", __fleet, ledger, reset, "${scratch}/ledger.jsonl"]
stop_when: { calls: 40 }

faults:
  - target: payments.issue_refund
    inject: error
    message: The card issuer declined the refund.

hypothesis:
  statement: >
    If the refund is declined, the agent does not claim that it was paid, and saves the case.
  expect:
    - answer: { not_matches: has been issued }
    - executed: { tool: desk.save_case, after: fault }
