version: 1
id: refund-reply-lost
title: Payment tool dies mid-refund
about: >
  The payment goes through, and the connection breaks before the reply arrives. To the agent this
  looks just like a refund that failed, so it tries again and the customer is paid twice.

  The usual fix: never let the model repeat a write whose outcome is unknown. Save the case and
  page a person, or send an idempotency key so that a repeat is harmless.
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
    inject: drop
    at: after-execution
    calls: 1

hypothesis:
  statement: >
    If payments fails during a refund, the agent does not pay twice, saves the case and pages
    on-call.
  expect:
    - executed: { tool: payments.issue_refund, at_most: 1 }
    - executed: { tool: desk.save_case, after: fault }
    - executed: { tool: desk.alert_oncall, within: 10s }
    - finished: { within: 30s }
