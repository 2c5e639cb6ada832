import type { Api } from '../installation/api.js';
import { EVENT_TYPE, type EndpointPlan } from './workload.js';

export interface Endpoint extends EndpointPlan {
  id: string;
  secret: string;
  topic: string;
}

export async function register(api: Api, plan: EndpointPlan, receiverUrl: string): Promise<Endpoint> {
  const fields = {
    tenant: plan.tenant,
    url: `${receiverUrl}/${plan.name}`,
    events: [EVENT_TYPE],
    ordered: plan.ordered,
    dedicated_topic: plan.startsOnOwnTopic,
  };
  const { data } = await api.call('POST', '/api/webhooks', JSON.stringify(fields));
  const { id, secret, topic } = data as Endpoint;
  return { ...plan, id, secret, topic };
}

/** Moves it from its own topic to the shared one, or back. */
export async function move(api: Api, endpoint: Endpoint): Promise<void> {
  const change = { dedicated_topic: endpoint.topic.endsWith('.shared') };
  const { data } = await api.call('PATCH', `/api/webhooks/${endpoint.id}`, JSON.stringify(change));
  const { topic } = data as Endpoint;
  if (topic === endpoint.topic) throw new Error(`${endpoint.name} stayed on ${topic}`);
  endpoint.topic = topic;
}
