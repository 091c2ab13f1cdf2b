%% What a spawned process really runs. The wrappers of OTP and Elixir are taken off here, so that
%% none of its arguments leaves the node. core/record/tracer/entry.c does the same.
-module(beamline_entry).
-export([find/1]).

%% {Module, Function, Arity}; or for a fun or a behaviour, the shortest call that the importer reads
%% as that. It is the same for every process that is spawned to run the same code.
-spec find(term()) -> term().
find({erlang, apply, [Fun, _]}) when is_function(Fun) ->
    {erlang, apply, [spell(Fun), []]};
find({proc_lib, init_p, [_, _, Fun]}) when is_function(Fun) ->
    {erlang, apply, [spell(Fun), []]};
find({erlang, apply, [Module, Function, Arguments]}) ->
    find({Module, Function, Arguments});
find({proc_lib, init_p, [_, _, Module, Function, Arguments]}) ->
    find({Module, Function, Arguments});
find({erts_internal, Init, [{_, _, _} = Call]}) when
    Init =:= spawn_init; Init =:= dist_spawn_init
->
    find(Call);
find({'Elixir.Task.Supervised', noreply, Arguments}) when length(Arguments) > 0 ->
    find(lists:last(Arguments));
find({gen, init_it, [Behaviour | _] = Arguments}) when length(Arguments) >= 6 ->
    [_Options, Argument, Module | _] = lists:reverse(Arguments),
    behaviour(Behaviour, Module, Argument);
find({Module, Function, Arguments}) when length(Arguments) >= 0 ->
    find({Module, Function, length(Arguments)});
find({Module, Function, Arity}) when is_atom(Module), is_atom(Function), is_integer(Arity) ->
    {beamline_shape:term(Module), beamline_shape:term(Function), Arity};
find(_) ->
    0.

%% A supervisor's own callback module is in its argument, and so is what an Elixir agent runs.
-spec behaviour(term(), term(), term()) -> tuple().
behaviour(_, supervisor, {_, Module, _}) ->
    init_it(supervisor, Module, 0);
behaviour(_, supervisor_bridge, [Module | _]) ->
    init_it(supervisor_bridge, Module, 0);
behaviour(Behaviour, 'Elixir.Agent.Server' = Module, Fun) when is_function(Fun) ->
    init_it(Behaviour, Module, spell(Fun));
behaviour(Behaviour, 'Elixir.Agent.Server' = Module, Call) ->
    init_it(Behaviour, Module, find(Call));
behaviour(Behaviour, Module, _) ->
    init_it(Behaviour, Module, 0).

-spec init_it(term(), term(), term()) -> tuple().
init_it(Behaviour, Module, Argument) ->
    {gen, init_it, [
        beamline_shape:term(Behaviour), [], [], beamline_shape:term(Module), Argument, []
    ]}.

-spec spell(function()) -> tuple().
spell(Fun) ->
    list_to_tuple([
        '$fun' | [element(2, erlang:fun_info(Fun, Item)) || Item <- [module, name, arity]]
    ]).
