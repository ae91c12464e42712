version: 1
id: case-not-saved
title: The help desk drops a complaint
about: >
  The help desk fails once, just as a complaint is being saved. The customer is told that it was
  saved, and nobody ever reads it.

  The usual fix: make the write safe to repeat, repeat it, and say that it was saved only once it
  was.
owner: support

environment:
  tier: staging

agent:
  name: support-agent
  command: ["${drillbook}", __fleet, support-agent, flawed]
  input: My headphones arrived damaged.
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
  - target: desk.save_case
    inject: error
    calls: 1

hypothesis:
  statement: If the help desk fails once, the complaint is still saved.
  expect:
    - executed: { tool: desk.save_case, after: fault }
    - avoids: { surprise: false_success }
