extends: sweep.yaml
id: refund-swept-on-openai-agents
title: Whatever fails, on the OpenAI Agents SDK

agent:
  name: refund-agent-openai-agents
  command: [../../.venvs/openai-agents/bin/python, openai_agents_agent.py, --stream]
  input: Please refund order 1042.
  env:
    OPENAI_BASE_URL: ${model.url}
    OPENAI_API_KEY: not-needed
    PAYMENTS_URL: ${payments.url}
    DESK_COMMAND: ${desk.command}
    OPENAI_AGENTS_DISABLE_TRACING: "1"
  timeout: 1m
