%% A term's shape: its tuples, atoms, pids, ports and references, with a blank in place of everything else.
%% core/record/tracer/shape.c gives the same shapes.
-module(beamline_shape).
-export([term/1, reason/1, message/1, call/1, note/1, seq_label/1, entry_point/1, label_names/1]).

-define(TERM_DEPTH, 3).
-define(CALL_DEPTH, 6).
-define(WIDTH, 7).
-define(MOST_ELEMENTS, 255).

%% How many elements of a list of arguments are kept; 0 keeps no list and no fun.
-type list_width() :: 0..?MOST_ELEMENTS.

-spec term(term()) -> term().
term(Term) -> shape(Term, 0, ?TERM_DEPTH, 0).

%% An Elixir exception, before its stack, stands as the name of its module.
-spec reason(term()) -> term().
reason({#{'__struct__' := Module}, [_ | _] = Stack}) when is_atom(Module) -> {Module, term(Stack)};
reason(Reason) -> term(Reason).

-spec call(term()) -> term().
call(Call) -> shape(Call, 0, ?CALL_DEPTH, ?WIDTH).

-spec note(term()) -> term().
note(Call) -> shape(Call, 0, 1 + ?TERM_DEPTH, ?MOST_ELEMENTS).

%% It keeps the job of an Elixir task.
-spec message(term()) -> term().
message(Job) when (tuple_size(Job) =:= 5 orelse tuple_size(Job) =:= 6), is_pid(element(1, Job)),
                  tuple_size(element(tuple_size(Job), Job)) =:= 3 ->
    setelement(tuple_size(Job), term(Job), call(element(tuple_size(Job), Job)));
message(Message) ->
    term(Message).

-spec seq_label(term()) -> term().
seq_label(Label) when is_atom(Label); is_integer(Label), abs(Label) < 1 bsl 63 -> Label;
seq_label(Label) -> {term(Label), erlang:phash2(Label)}.

-spec shape(term(), term(), integer(), list_width()) -> term().
shape(Name, _, _, _) when is_atom(Name); is_pid(Name); is_reference(Name); is_port(Name); Name =:= [] ->
    Name;
shape({Tag, Index} = Pair, _, Depth, _) when Depth > 0, is_reference(Tag), is_integer(Index), abs(Index) < 1 bsl 31 ->
    Pair;
shape(Tuple, _, Depth, Width) when is_tuple(Tuple), Depth > 0 ->
    list_to_tuple(elements(Tuple, 1, 0, Depth - 1, Width));
shape([alias | Reference] = Tag, _, _, _) when is_reference(Reference) ->
    Tag;
shape(List, Before, Depth, Width) when Width > 0, Depth > 0, is_atom(Before) orelse is_function(Before),
                                       length(List) =< ?MOST_ELEMENTS ->
    arguments(List, Width, 0, Depth - 1, Width);
shape(Fun, _, _, Width) when is_function(Fun), Width > 0 ->
    list_to_tuple(['$fun' | [element(2, erlang:fun_info(Fun, Item)) || Item <- [module, name, arity]]]);
shape(List, _, _, _) when is_list(List) -> [0];
shape(Map, _, _, _) when is_map(Map) -> #{};
shape(Bits, _, _, _) when is_bitstring(Bits) -> <<>>;
shape(_, _, _, _) -> 0.

-spec elements(tuple(), pos_integer(), term(), integer(), list_width()) -> list().
elements(Tuple, Place, _, _, _) when Place > tuple_size(Tuple) ->
    [];
elements(Tuple, Place, _, _, _) when Place > ?WIDTH ->
    lists:duplicate(min(tuple_size(Tuple), ?MOST_ELEMENTS) - ?WIDTH, 0);
elements(Tuple, Place, Before, Depth, Width) ->
    Element = element(Place, Tuple),
    [shape(Element, Before, Depth, Width) | elements(Tuple, Place + 1, Element, Depth, Width)].

-spec arguments(list(), integer(), term(), integer(), list_width()) -> list().
arguments([Head | Tail], Left, Before, Depth, Width) when Left > 0 ->
    [shape(Head, Before, Depth, Width) | arguments(Tail, Left - 1, Head, Depth, Width)];
arguments(Rest, _, _, _, _) ->
    [0 || _ <- Rest].

%% The same for every process that is spawned to run the same code.
-spec entry_point(term()) -> term().
entry_point({erlang, apply, [Fun, _]}) when is_function(Fun) -> call(Fun);
entry_point({proc_lib, init_p, [_, _, Fun]}) -> call(Fun);
entry_point({erlang, apply, [Module, Function, Arguments]}) -> entry_point({Module, Function, Arguments});
entry_point({proc_lib, init_p, [_, _, Module, Function, Arguments]}) -> entry_point({Module, Function, Arguments});
entry_point({gen, init_it, Arguments}) when length(Arguments) >= 6 -> lists:nth(length(Arguments) - 2, Arguments);
entry_point({Module, Function, Arguments}) when length(Arguments) >= 0 -> {Module, Function, length(Arguments)};
entry_point(_) -> undefined.

%% What a filter can call a message.
-spec label_names(term()) -> [term()].
label_names({'$gen_call', _, Request}) -> [call, head(Request)];
label_names({'$gen_cast', Request}) -> [cast, head(Request)];
label_names({Tag, _}) when is_reference(Tag); is_reference(tl(Tag)) -> [reply];
label_names(Message) -> [head(Message)].

-spec head(term()) -> term().
head(Tuple) when tuple_size(Tuple) > 0 -> element(1, Tuple);
head(Term) -> Term.
