%% Loads the tracer NIF, or takes the one that an earlier recording left, and starts it.
-module(beamline_nif).
-export([start/2, name_fun/1]).

-define(RELEASE_RETRY_MS, 5).
-define(RELEASE_ATTEMPTS, 200).

%% Gives what the self-test confirmed of the VM's private layout.
-spec start(beamline_agent:settings(), beamline_guard:parts()) ->
    {ok, [atom()]} | {error, string()}.
start(Settings, Parts) ->
    case ensure_loaded(Parts) of
        ok ->
            beamline_guard:on_end({last, fun release/0}),
            release(),
            Confirmed = beamline_layout:test(),
            case beamline_tracer:start(Settings) of
                true -> {ok, Confirmed};
                false -> {error, "there is no memory for its buffers"}
            end;
        Error ->
            Error
    end.

-spec ensure_loaded(beamline_guard:parts()) -> ok | {error, string()}.
ensure_loaded(Parts) ->
    [Processor | _] = string:split(erlang:system_info(system_architecture), "-"),
    case maps:find(list_to_atom("library_" ++ Processor), Parts) of
        {ok, Library} -> ensure_loaded(Library, map_get(beamline_tracer, Parts));
        error -> {error, "this build of Beamline has none for " ++ Processor}
    end.

-spec ensure_loaded(binary(), binary()) -> ok | {error, string()}.
ensure_loaded(Library, Beam) ->
    Version = binary:decode_unsigned(binary:part(erlang:md5(Library), 0, 7)),
    Load = fun(Path) -> beamline_tracer:load_library(Path, Version) end,
    try beamline_tracer:version() of
        Version ->
            ok;
        _ ->
            _ = code:purge(beamline_tracer),
            _ = code:delete(beamline_tracer),
            _ = code:purge(beamline_tracer),
            {module, _} = code:load_binary(beamline_tracer, "beamline", Beam),
            beamline_library:load(Library, Load)
    catch
        error:not_loaded ->
            %% Another version of the module may still have its library.
            case erlang:check_old_code(beamline_tracer) of
                true ->
                    _ = code:purge(beamline_tracer),
                    ok;
                false ->
                    ok
            end,
            beamline_library:load(Library, Load)
    end.

%% Frees its buffers, once no thread is in a callback.
-spec release() -> ok.
release() ->
    beamline_tracer:turn_off(),
    beamline_trace:await_delivery(),
    release(?RELEASE_ATTEMPTS).

-spec release(non_neg_integer()) -> ok.
release(Attempts) ->
    case Attempts =:= 0 orelse beamline_tracer:release() of
        true -> ok;
        false -> receive
            after ?RELEASE_RETRY_MS -> release(Attempts - 1)
            end
    end.

%% The NIF sees only a closure's number, since sending it here would copy all that it holds. A fun
%% with that number and no values is decoded instead, and the VM finds its code. The uniq is the
%% start of its module's MD5, which shows that the module has not been loaded anew.
-spec name_fun({binary(), integer(), integer(), arity()}) -> [tuple()].
name_fun({ModuleText, Index, Uniq, Arity}) ->
    try
        Module = binary_to_existing_atom(ModuleText),
        <<Uniq:27, _/bits>> = Md5 = erlang:get_module_info(Module, md5),
        Parts = list_to_binary([encode(Part) || Part <- [Module, Index, Uniq, self()]]),
        Body = <<Arity, Md5/binary, Index:32, 0:32, Parts/binary>>,
        Fun = binary_to_term(<<131, 112, (byte_size(Body) + 4):32, Body/binary>>),
        case erlang:fun_info(Fun, name) of
            {name, []} -> [];
            {name, Name} -> [{lambda, Module, Name, Arity, Index}]
        end
    catch
        error:_ -> []
    end.

-spec encode(term()) -> binary().
encode(Term) ->
    <<131, Bytes/binary>> = term_to_binary(Term),
    Bytes.
