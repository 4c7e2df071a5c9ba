notes:
  functions:
    - {name: edited, expression: "{{ or generationChanged labelsChanged }}"}
    - {name: urgent, expression: "{{ and edited (not weekend) (gt .spec.size 1) }}"}
when: [{field: "{{ urgent }}", equals: true}]
%%
{"metadata":{"name":"a","uid":"1"},"spec":{"size":9007199254740993}}
