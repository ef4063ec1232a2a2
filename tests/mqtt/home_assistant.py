"""What Home Assistant makes of discovery messages, by its documentation of the MQTT integration."""

import json
from datetime import UTC, datetime

from jinja2 import StrictUndefined, Template


class HomeAssistant:
    def __init__(self, listener):
        self._listener = listener
        self._entities = {
            message.topic.split("/")[-2]: json.loads(message.payload)
            for message in listener.heard
            if message.topic.startswith("homeassistant/") and message.payload
        }

    def state(self, key):
        entity = self._entities[key]
        return _render(entity["value_template"], value_json=self._json(entity["state_topic"]))

    def command(self, value):
        lock = self._entities["lock"]
        attributes = {"lock.front": self._json(lock["json_attributes_topic"])}
        payload = _render(
            lock["command_template"],
            value=value,
            entity_id="lock.front",
            state_attr=lambda entity_id, name: attributes[entity_id].get(name),
            now=lambda: datetime.now(UTC),
            as_timestamp=datetime.timestamp,
        )
        self._listener.send(lock["command_topic"], payload, lock["retain"])

    def _json(self, topic):
        heard = [message for message in self._listener.heard if message.topic == topic]
        return json.loads(heard[-1].payload)


def _render(template, **variables):
    return Template(template, undefined=StrictUndefined).render(variables)
