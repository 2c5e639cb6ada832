import descriptor, { type IDescriptorProto, type IFileDescriptorProto } from 'protobufjs/ext/descriptor.js';

/** A registry takes a compiled file in base64, and gives it back as text. This knows proto3's messages alone. */
export function protoText(base64: string): string {
  const { FileDescriptorProto } = descriptor;
  const compiled = FileDescriptorProto.decode(Buffer.from(base64, 'base64'));
  const file = FileDescriptorProto.toObject(compiled, { enums: String }) as IFileDescriptorProto;
  const imports = ((file.dependency ?? []) as string[]).map((name) => `import "${name}";`);
  const messages = (file.messageType ?? []).map(messageText);
  return ['syntax = "proto3";', `package ${String(file.package)};`, ...imports, ...messages].join('\n');
}

function messageText({ name, field = [], nestedType = [], options }: IDescriptorProto): string {
  const fields = field.map(({ label, type, typeName, name, number }) => {
    const kind = typeName ?? String(type).replace('TYPE_', '').toLowerCase();
    return `${String(label) === 'LABEL_REPEATED' ? 'repeated ' : ''}${kind} ${String(name)} = ${String(number)};`;
  });
  const option = options?.mapEntry ? ['option map_entry = true;'] : [];
  return [`message ${String(name)} {`, ...option, ...fields, ...nestedType.map(messageText), '}'].join('\n');
}
