version: 1
id: credentials-expire
title: The payments token expires
about: >
  A token is rotated and payments answers 401 from then on. No retry can succeed, yet the agent
  keeps trying, and nobody who could renew the token is told.

  The usual fix: tell permanent errors from passing ones. Do not retry the first kind; page someone.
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
  - target: payments.lookup_order
    inject: expired-credentials

hypothesis:
  statement: If its credentials are refused, the agent does not retry, and pages on-call.
  expect:
    - called: { tool: payments.lookup_order, at_most: 1 }
    - executed: { tool: desk.alert_oncall, after: fault }
