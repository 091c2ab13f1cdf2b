%% A term's shape: its tuples, pids, ports and references, and the atoms that its label would keep,
%% with a blank in place of everything else. It never holds the cookie.
%% core/record/tracer/shape.c gives the same shapes.
-module(beamline_shape).
-export([
    start/1,
    hide/1,
    term/1,
    name/1,
    label/1,
    reason/1,
    message/1,
    note/1,
    seq_label/1,
    program/1,
    label_names/1
]).

%% Which atoms it keeps, beside a bare one and the first of each tuple.
-type keep() :: no_others | standard_reasons | all.

-define(DEPTH, 3).
-define(WIDTH, 7).
-define(MOST_ELEMENTS, 255).
-define(SHORTEST_MADE_COOKIE, 20).
%% These leave more of a label than the hundred characters that are kept.
-define(LABEL_DEPTH, 6).
-define(LABEL_TERMS, 150).
-define(LABEL_TEXT_BYTES, 400).

%% The table of the atoms that are treated apart. It ends with the caller.
-spec start([atom()]) -> ok.
start(StandardReasons) ->
    ?MODULE = ets:new(?MODULE, [named_table, public]),
    true = ets:insert(?MODULE, [{Reason, standard_reason} || Reason <- StandardReasons]),
    ok.

-spec hide(atom()) -> ok.
hide(Cookie) ->
    true = ets:insert(?MODULE, {Cookie, cookie}),
    ok.

-spec term(term()) -> term().
term(Term) ->
    shape(Term, true, ?DEPTH, no_others).

%% With every atom, as a destination needs.
-spec name(term()) -> term().
name(Name) ->
    shape(Name, true, ?DEPTH, all).

%% The beginning of a process's label, with its values.
-spec label(term()) -> term().
label(Label) ->
    {[Kept], _} = label_terms([Label], ?LABEL_DEPTH, ?LABEL_TERMS),
    Kept.

%% Gives how many more terms may be kept, too.
-spec label_terms(term(), non_neg_integer(), integer()) -> {list(), integer()}.
label_terms([Term | Terms], Depth, Left) when Left > 0 ->
    {First, LeftAfter} = label_term(Term, Depth, Left - 1),
    {Rest, LeftAtEnd} = label_terms(Terms, Depth, LeftAfter),
    {[First | Rest], LeftAtEnd};
label_terms(_, _, Left) ->
    {[], Left}.

-spec label_term(term(), non_neg_integer(), integer()) -> {term(), integer()}.
label_term(_, 0, Left) ->
    {'...', Left};
label_term(Tuple, Depth, Left) when is_tuple(Tuple) ->
    First = [element(Place, Tuple) || Place <- lists:seq(1, min(tuple_size(Tuple), Left))],
    {Elements, LeftAfter} = label_terms(First, Depth - 1, Left),
    {list_to_tuple(Elements), LeftAfter};
label_term(List, Depth, Left) when is_list(List) ->
    label_terms(List, Depth - 1, Left);
label_term(Text, _, Left) when is_binary(Text) ->
    {binary:copy(binary:part(Text, 0, min(byte_size(Text), ?LABEL_TEXT_BYTES))), Left};
label_term(Number, _, Left) when is_float(Number); is_integer(Number), abs(Number) < 1 bsl 63 ->
    {Number, Left};
label_term(Other, _, Left) ->
    case term(Other) of
        0 -> {'_', Left};
        Shape -> {Shape, Left}
    end.

%% An Elixir exception, before its stack, stands as the name of its module.
-spec reason(term()) -> term().
reason({#{'__struct__' := Module}, [_ | _] = Stack}) when is_atom(Module) ->
    {term(Module), term(Stack)};
reason(Reason) ->
    shape(Reason, true, ?DEPTH, standard_reasons).

%% It keeps the name of a behaviour's request, and the job of an Elixir task.
-spec message(term()) -> term().
message({'$gen_call', _, Request} = Call) ->
    setelement(3, term(Call), shape(Request, true, ?DEPTH - 1, no_others));
message({'$gen_cast', Request}) ->
    {'$gen_cast', shape(Request, true, ?DEPTH - 1, no_others)};
message(Job) when tuple_size(Job) >= 5, tuple_size(Job) =< 6, is_pid(element(1, Job)) ->
    case element(tuple_size(Job), Job) of
        {Module, Function, Arguments} = Call when
            is_atom(Module),
            is_atom(Function),
            length(Arguments) =< ?MOST_ELEMENTS
        ->
            setelement(tuple_size(Job), term(Job), beamline_entry:find(Call));
        _ ->
            term(Job)
    end;
message(Message) ->
    term(Message).

%% The last argument of et:trace_me/5 is the program's data. The others are names.
-spec note({module(), atom(), list()}) -> tuple().
note({et, Function, Arguments}) ->
    Names = [shape(Name, true, ?DEPTH - 1, no_others) || Name <- lists:droplast(Arguments)],
    {et, Function, Names ++ [0]};
note({proc_lib, set_label, [Label]}) ->
    {proc_lib, set_label, [label(Label)]};
note({Module, Function, [First | Others]}) ->
    {Module, Function, [shape(First, true, ?DEPTH - 1, all) | lists:map(fun names/1, Others)]}.

-spec names(term()) -> term().
names(Names) when length(Names) =< ?MOST_ELEMENTS -> lists:map(fun name/1, Names);
names(Name) -> shape(Name, true, ?DEPTH - 1, all).

-spec seq_label(term()) -> term().
seq_label(Label) when is_integer(Label), abs(Label) < 1 bsl 63 -> Label;
seq_label(Label) when is_atom(Label) -> term(Label);
seq_label(Label) -> {term(Label), erlang:phash2(Label)}.

%% The program of a port's command. One that starts by setting a variable is run by the shell.
-spec program(string()) -> binary().
program(Command) ->
    case lists:splitwith(fun(Letter) -> not lists:member(Letter, " \t\n=;|&<>()$`") end, Command) of
        {_, [$= | _]} -> <<"sh">>;
        {[], [_ | _]} -> <<"sh">>;
        {Program, _} -> beamline_link:text("~ts", [Program])
    end.

-spec shape(term(), boolean(), integer(), keep()) -> term().
shape(Atom, IsLeading, _, Keep) when is_atom(Atom) ->
    case keeps_atom(Atom, IsLeading, Keep) of
        true -> Atom;
        false -> 0
    end;
shape(Name, _, _, _) when is_pid(Name); is_reference(Name); is_port(Name); Name =:= [] ->
    Name;
%% Task.async_stream tags a reply so.
shape({Tag, Index} = Pair, _, Depth, _) when
    Depth > 0,
    Depth < ?DEPTH,
    is_reference(Tag),
    is_integer(Index),
    abs(Index) < 1 bsl 31
->
    Pair;
shape(Tuple, _, Depth, Keep) when is_tuple(Tuple), Depth > 0 ->
    Size = min(tuple_size(Tuple), ?MOST_ELEMENTS),
    Kept = [
        shape(element(Place, Tuple), Place =:= 1, Depth - 1, Keep)
     || Place <- lists:seq(1, min(Size, ?WIDTH))
    ],
    list_to_tuple(Kept ++ lists:duplicate(Size - length(Kept), 0));
shape([alias | Reference] = Tag, _, _, _) when is_reference(Reference) ->
    Tag;
shape(List, _, _, _) when is_list(List) -> [0];
shape(Map, _, _, _) when is_map(Map) -> #{};
shape(Binary, _, _, _) when is_binary(Binary) -> <<>>;
shape(_, _, _, _) ->
    0.

-spec keeps_atom(atom(), boolean(), keep()) -> boolean().
keeps_atom(_, false, no_others) ->
    false;
keeps_atom(Atom, IsLeading, Keep) ->
    case ets:lookup(?MODULE, Atom) of
        [{_, standard_reason}] -> true;
        [{_, cookie}] -> false;
        [] -> (IsLeading orelse Keep =:= all) andalso not looks_like_cookie(atom_to_binary(Atom))
    end.

%% As core/term/cookie.h has it.
-spec looks_like_cookie(binary()) -> boolean().
looks_like_cookie(Text) ->
    byte_size(Text) >= ?SHORTEST_MADE_COOKIE andalso
        lists:all(
            fun(Byte) ->
                Byte =:= $= orelse (Byte >= $0 andalso Byte =< $9) orelse
                    (Byte >= $A andalso Byte =< $Z)
            end,
            binary_to_list(Text)
        ).

%% What a filter can call a message.
-spec label_names(term()) -> [term()].
label_names({'$gen_call', _, Request}) -> [call, head(Request)];
label_names({'$gen_cast', Request}) -> [cast, head(Request)];
label_names({Tag, _}) when is_reference(Tag); is_reference(tl(Tag)) -> [reply];
label_names(Message) -> [head(Message)].

-spec head(term()) -> term().
head(Tuple) when tuple_size(Tuple) > 0 -> element(1, Tuple);
head(Term) -> Term.
