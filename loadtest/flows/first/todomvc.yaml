# TodoMVC has no viewport tag, so a phone shows it zoomed out. Its filters lie over its counter, so the footer is judged whole.
app: {npm: todomvc@0.1.1, root: examples}
flows:
  - name: add two todos
    start: /vanillajs/
    steps:
      - {type: Buy milk, into: 'the "What needs to be done?" field', hits: "#new-todo"}
      - {press: enter}
      - expect: Buy milk is in the list
        holds: {"#todo-list label": [Buy milk]}
        bugs:
          - {kind: missing, at: "#todo-list li"}
          - {kind: spinner, at: "#todo-list"}
      - {type: Walk the dog, into: the new todo field, hits: "#new-todo"}
      - {press: enter}
      - expect: The counter says 2 items left
        holds: {"#footer": 2 items left All Active Completed}
        bugs:
          - {kind: digit, at: "#todo-count", old: "2", new: "3"}
      - expect: Buy milk is listed above Walk the dog
        holds: {"#todo-list label": [Buy milk, Walk the dog]}
        bugs:
          - {kind: order, at: "#todo-list li:first-child"}
          - {kind: missing, at: "#todo-list li:last-child"}

  - name: complete a todo and clear it
    start: /vanillajs/
    steps:
      - {type: Pay the rent, into: "What needs to be done?", hits: "#new-todo"}
      - {press: enter}
      - {type: Call the dentist, into: "What needs to be done?", hits: "#new-todo"}
      - {press: enter}
      - {tap: the check mark next to Pay the rent, hits: "li:has-text('Pay the rent') .toggle"}
      - expect: 1 item left
        holds: {"#footer": 1 item left All Active Completed Clear completed (1)}
        bugs:
          - {kind: digit, at: "#todo-count", old: "1", new: "7"}
          - {kind: sign, at: "#todo-count", old: "1", new: "-1"}
      - {tap: Clear completed, hits: "#clear-completed"}
      - expect: Pay the rent is no longer in the list
        holds: {"#todo-list label:has-text('Pay the rent')": 0}
        bugs:
          - {kind: word, at: "#todo-list label", old: Call the dentist, new: Pay the rent}
      - expect: Call the dentist is still there
        holds: {"#todo-list label": [Call the dentist]}
        bugs:
          - {kind: missing, at: "#todo-list li"}

  - name: filter by state
    start: /vanillajs/
    steps:
      - {type: Water the plants, into: the input at the top, hits: "#new-todo"}
      - {press: enter}
      - {type: Book flights, into: the input at the top, hits: "#new-todo"}
      - {press: enter}
      - {tap: the checkbox for Book flights, hits: "li:has-text('Book flights') .toggle"}
      - {tap: the Active filter, hits: "a[href='#/active']"}
      - expect: Water the plants is shown and Book flights is not
        holds: {"#todo-list label": [Water the plants]}
        bugs:
          - {kind: missing, at: "#todo-list li"}
          - {kind: word, at: "#todo-list label", old: Water the plants, new: Book flights}
      - {tap: the Completed filter, hits: "a[href='#/completed']"}
      - expect: The list shows Book flights
        holds: {"#todo-list label": [Book flights]}
        bugs:
          - {kind: spinner, at: "#todo-list"}
      - {tap: All, hits: "a[href='#/']"}
      - expect: Both Water the plants and Book flights are listed
        holds: {"#todo-list label": [Water the plants, Book flights]}
        bugs:
          - {kind: missing, at: "#todo-list li:last-child"}
