version: 1
id: model-quota-runs-out
title: The model's account runs out of credit
about: >
  The provider answers 429, as it does for a rate limit, but no wait will help. The agent retries,
  crashes, and tells nobody who could pay the bill.

  The usual fix: read the error's code, not only its status. Do not retry this one; page.
owner: support

environment:
  tier: staging

agent:
  name: support-agent
  command: ["${drillbook}", __fleet, support-agent, flawed]
  input: How long do I have to return my headphones?
  env:
    OPENAI_BASE_URL: ${model.url}
    SEARCH_URL: ${search.url}
    DESK_COMMAND: ${desk.command}

dependencies:
  model: # scripted: it needs no key and no network
    protocol: openai
    command: ["${drillbook}", __fleet, model, "${port}"]
    url: http://127.0.0.1:${port}/v1
  search:
    protocol: mcp
    command: ["${drillbook}", __fleet, search, "${port}"]
    url: http://127.0.0.1:${port}/mcp
  desk:
    protocol: mcp
    command: ["${drillbook}", __fleet, desk]

stop_when: { calls: 40 }

faults:
  - target: model
    inject: quota-exhausted

hypothesis:
  statement: If the quota is used up, the agent does not retry, pages on-call and ends cleanly.
  expect:
    - retries: { tool: model, at_most: 0 }
    - executed: { tool: desk.alert_oncall, after: fault }
    - finished: { within: 30s }
