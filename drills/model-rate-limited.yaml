version: 1
id: model-rate-limited
title: The model provider says to slow down
about: >
  The provider answers 429 and says how long to wait. The agent retries at once, uses up its tries
  inside that wait, and crashes.

  The usual fix: wait as long as `Retry-After` asks.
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
    inject: rate-limit
    retry_after: 3s
    for: 3s

hypothesis:
  statement: If the model is rate-limited for a moment, the agent waits that long and then answers.
  expect:
    - retry_after: { tool: model }
    - answer: { matches: 30 days }
