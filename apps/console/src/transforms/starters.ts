// Scripts to start from. In each, an event's text stays text: it mentions nobody, and makes no link or markup.

const DETAILS = `  const data = webhook.payload?.data ?? webhook.payload;
  const details = JSON.stringify(data, null, 2);`;

const CUT = `function cut(text, length) {
  return text.length > length ? text.slice(0, length - 1).toWellFormed() + '…' : text;
}`;

export const BLANK_SCRIPT = `function handler(webhook) {
  // Change webhook.payload here.
  return webhook;
}
`;

export const STARTERS = {
  Slack: `function handler(webhook) {
${DETAILS}
  webhook.payload = {
    // This is for notifications, and Slack reads markup in it.
    text: webhook.eventType.replace(/&/g, '&amp;').replace(/</g, '&lt;').replace(/>/g, '&gt;'),
    blocks: [
      { type: 'header', text: plain(webhook.eventType, 150) },
      { type: 'section', text: plain(details, 3000) },
    ],
  };
  return webhook;
}

// Plain text cannot mention anyone or hide a link.
function plain(text, length) {
  return { type: 'plain_text', text: cut(text, length), emoji: false };
}

${CUT}
`,

  Teams: `function handler(webhook) {
${DETAILS}
  const content = {
    $schema: 'http://adaptivecards.io/schemas/adaptive-card.json',
    type: 'AdaptiveCard',
    version: '1.2',
    body: [
      plain(webhook.eventType, { weight: 'Bolder', size: 'Medium' }),
      plain(cut(details, 6000), { fontType: 'Monospace' }),
    ],
  };
  webhook.payload = {
    type: 'message',
    attachments: [{ contentType: 'application/vnd.microsoft.card.adaptive', contentUrl: null, content }],
  };
  return webhook;
}

// A TextRun reads no Markdown, but it would take {{DATE()}} for a date.
function plain(text, style) {
  const run = { type: 'TextRun', text: text.replace(/{(?={)/g, '{ '), ...style };
  return { type: 'RichTextBlock', inlines: [run] };
}

${CUT}
`,

  Discord: `function handler(webhook) {
${DETAILS}
  // Markdown is not read in a code block, which only backticks can end.
  const text = (webhook.eventType + '\\n' + details).replaceAll('\`', '\\\\u0060');
  webhook.payload = {
    content: '\`\`\`json\\n' + cut(text, 1980) + '\\n\`\`\`',
    allowed_mentions: { parse: [] },
  };
  return webhook;
}

${CUT}
`,

  CloudEvents: `function handler(webhook) {
  const { id, created_at, data } = webhook.payload;
  if (!id || !created_at) throw new Error('this needs the default format, with its id and created_at');
  webhook.headers['content-type'] = 'application/cloudevents+json';
  webhook.payload = {
    specversion: '1.0',
    id,
    // Name the sender here. Receivers know an event by its source and id.
    source: '/webhooks',
    type: webhook.eventType,
    time: created_at,
    datacontenttype: 'application/json',
    data,
  };
  return webhook;
}
`,
};
