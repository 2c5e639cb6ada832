// Opens a connection to a customer's broker, and checks whose broker it is before anything is written there.
import type { ClusterIdentity } from '#bus';
import { isAmongBrokers, type KafkaFields, type Server } from '#core';
import { reasonOf } from '#runtime';
import { SendFailure } from '#sender';
import { patienceWithin, silence } from '../brokers/results.js';
import { SetupFault, type ClientContext } from '../services/service-client.js';
import { BrokerConnection } from './broker-connection.js';
import { apiVersions, metadata, saslAuthenticate, saslHandshake, type ApiName } from './requests.js';
import { scram } from './scram.js';

const ILLEGAL_SASL_STATE = 34;
/** Kafka closes a connection that is used after its session has ended. */
const USED_PART_OF_SESSION = 0.8;

/** @throws SendFailure */
export async function openBroker(
  server: Server,
  fields: KafkaFields,
  context: ClientContext,
  timeoutMs: number,
): Promise<BrokerConnection> {
  const { sender, tenant, cluster } = context;
  const own = await cluster.identity().catch((error: unknown) => {
    throw new SetupFault(
      `Hookline's own Kafka cluster did not give its id, which a destination's must differ from: ${reasonOf(error)}`,
    );
  });
  if (isAmongBrokers(server, own.brokers)) throw ownCluster();
  const socket = await sender.connect({ server, ca: fields.ca, tenant, timeoutMs });
  const connection = new BrokerConnection(socket, patienceWithin(context.timeoutMs));
  const deadline = setTimeout(() => connection.fail(silence('Kafka', timeoutMs)), timeoutMs);
  try {
    await checkVersions(connection, fields);
    await signIn(connection, fields, tenant);
    await checkCluster(connection, fields, own);
    return connection;
  } catch (error) {
    connection.retire();
    throw error;
  } finally {
    clearTimeout(deadline);
  }
}

async function checkVersions(connection: BrokerConnection, { sasl_mechanism }: KafkaFields): Promise<void> {
  const offered = await connection.ask(apiVersions());
  const forSasl: ApiName[] = sasl_mechanism ? ['SaslHandshake', 'SaslAuthenticate'] : [];
  const lacking = (['Produce', 'Metadata', ...forSasl] as const).find((api) => !offered.includes(api));
  if (lacking) throw misconfigured(`The server is no broker of Kafka 2.2 or later, by its ${lacking} API.`);
}

async function signIn(connection: BrokerConnection, fields: KafkaFields, tenant: string): Promise<void> {
  const { sasl_mechanism: mechanism, username = '', password = '' } = fields;
  if (!mechanism) return;
  const { error, mechanisms } = await connection.ask(saslHandshake(mechanism));
  if (error === ILLEGAL_SASL_STATE) throw misconfigured('The broker does not use SASL on this port.');
  if (error) {
    throw misconfigured(`The broker does not offer ${mechanism}. It offers ${mechanisms.join(', ')}.`);
  }

  const exchange = async (message: string): Promise<string> => {
    const reply = await connection.ask(saslAuthenticate(message));
    if (reply.error) {
      throw new SendFailure(
        'service.credentials',
        `Kafka did not accept the credentials: ${reply.errorMessage}`,
      );
    }
    if (reply.sessionMs > 0) connection.useForAtMost(reply.sessionMs * USED_PART_OF_SESSION);
    return reply.text;
  };
  if (mechanism === 'PLAIN') await exchange(`\0${username}\0${password}`);
  else await scram({ tenant, mechanism, username, password }, exchange);
}

/** It asks on the very connection that is then written to, so no name, listener or other broker can mislead it. */
async function checkCluster(
  connection: BrokerConnection,
  { sasl_mechanism }: KafkaFields,
  own: ClusterIdentity,
): Promise<void> {
  const { clusterId } = await connection.ask(metadata()).catch((error: unknown) => {
    if (sasl_mechanism || !(error instanceof SendFailure) || error.code !== 'connection.closed') throw error;
    // That is all that a SASL listener says to a client that has not signed in.
    throw new SendFailure('service.credentials', 'The broker hung up, and probably wants SASL credentials.');
  });
  if (clusterId === own.id) throw ownCluster();
  if (!clusterId) {
    throw misconfigured("The broker gives no cluster id, so it cannot be told from the sender's own.");
  }
}

function ownCluster(): SendFailure {
  return new SendFailure('blocked.own_cluster', "The broker is of the sender's own Kafka cluster.");
}

function misconfigured(message: string): SendFailure {
  return new SendFailure('service.misconfigured', message);
}
