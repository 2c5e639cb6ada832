import { Stack, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { DataTable } from '../../parts/table.js';
import { RowTitle } from '../../parts/text-link.js';
import { bodyOf, fieldsOfMessage, parametersOf, type Call, type Field, type OpenApi } from './document.js';

export function CallDetail({ document, call }: { document: OpenApi; call: Call }): ReactNode {
  const access = call['x-access'];
  const inputs = Object.entries({
    Parameters: parametersOf(document, call),
    Body: bodyOf(document, call),
  });
  return (
    <Stack gap="xs">
      <Text>
        {access ? `For the roles ${access.roles.join(', ')}.` : 'It needs no key.'}
        {access?.bound === false && ' Not for a key that is bound to a tenant.'}
      </Text>
      {inputs.map(
        ([title, fields]) =>
          fields.length > 0 && <Fields key={title} title={title} fields={fields} isInput />,
      )}
      {Object.entries(call.responses)
        .filter(([status]) => status !== 'default')
        .map(([status, answer]) => (
          <Fields
            key={status}
            title={`Answer: ${status} ${answer.description ?? ''}`}
            fields={fieldsOfMessage(document, answer)}
          />
        ))}
    </Stack>
  );
}

/** Descriptions mark names with backticks. */
function withCode(description: string): ReactNode {
  return description.split('`').map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <code key={index} className="mono">
        {part}
      </code>
    ),
  );
}

function Fields({
  title,
  fields,
  isInput,
}: {
  title: string;
  fields: Field[];
  isInput?: boolean;
}): ReactNode {
  return (
    <>
      <Title order={3}>{title}</Title>
      {fields.length > 0 && (
        <DataTable
          label={title}
          rows={fields}
          keyOf={(_, index) => index}
          columns={[
            {
              heading: 'Field',
              cell: ({ name, isRequired }) => (
                <RowTitle detail={isInput && isRequired && 'required'}>
                  <span className="mono">{name}</span>
                </RowTitle>
              ),
            },
            { heading: 'Type', cell: ({ type }) => type },
            { heading: 'Meaning', cell: ({ description }) => withCode(description) },
          ]}
        />
      )}
    </>
  );
}
